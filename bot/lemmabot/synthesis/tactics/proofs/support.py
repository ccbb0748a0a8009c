def supported(problem, plan):
    return []
