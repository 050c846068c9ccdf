from django.conf import settings

from conflicts.judges.local import LocalJudge


class TextbookJudge(LocalJudge):
    """The baseline: all ten candidates go through the same judge model, in float32."""

    def __init__(self) -> None:
        super().__init__(cache_dir=settings.MODEL_CACHE, int8=False, screened=False)
