from lemmabot.synthesis.tactics.plans.steps import Plan


def lemma_plans(context, target):
    return [Plan()]
