from tests.support.synthesis import bench, without_tactics

__all__ = ["bench", "without_tactics"]
