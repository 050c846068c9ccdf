from django.urls import path

from insights.api import backtest, rollbacks, scorecard

urlpatterns = [
    path("rollbacks", rollbacks.RollbackView.as_view()),
    path("policies/backtest", backtest.BacktestView.as_view()),
    path("scorecard", scorecard.ScorecardView.as_view()),
    path("scorecard/pairs", scorecard.ReviewedPairsView.as_view()),
]
