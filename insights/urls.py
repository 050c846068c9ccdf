from django.urls import path

from insights.views import backtest, rollback, scorecard

urlpatterns = [
    path("rollback", rollback.rollback, name="rollback"),
    path("policies/backtest", backtest.backtest, name="backtest"),
    path("scorecard", scorecard.scorecard, name="scorecard"),
    path("scorecard/pairs", scorecard.pairs, name="reviewed-pairs"),
]
