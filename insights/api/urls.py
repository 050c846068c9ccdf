from django.urls import path

from insights.api import backtest, rollbacks, rules, scorecard

urlpatterns = [
    path("rollbacks", rollbacks.RollbackView.as_view()),
    path("policies/backtest", backtest.BacktestView.as_view()),
    path("triage-rules/backtest", rules.RuleBacktestView.as_view()),
    path("triage-rules/proposals", rules.ProposalsView.as_view()),
    path("scorecard", scorecard.ScorecardView.as_view()),
    path("scorecard/pairs", scorecard.ReviewedPairsView.as_view()),
]
