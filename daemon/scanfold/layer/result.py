"""What reading one page hands on."""

from pydantic import BaseModel, ConfigDict

from scanfold.report import Concern, DoubtfulNumber, Page


class PageResult(BaseModel):
    model_config = ConfigDict(frozen=True)

    page: Page
    concern: Concern | None = None
    numbers: tuple[DoubtfulNumber, ...] = ()
