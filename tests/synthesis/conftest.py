from tests.support.synthesis import bench, without_contract_probes, without_tactics

__all__ = ["bench", "without_contract_probes", "without_tactics"]
