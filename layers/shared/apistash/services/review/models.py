"""The admin API's requests and responses for review, proposals and trials."""

from datetime import datetime
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from apistash.analysis.tokens import Tokens
from apistash.models.base import Input, Model, invalid
from apistash.models.evaluation import Evaluation
from apistash.models.fields import (
    NOT_BLANK,
    SLUG,
    Matching,
    ProposalId,
    Reason,
    SpaceLabel,
    TeamName,
    characters,
    distinct_by,
    entries,
)
from apistash.models.kinds import ContentType
from apistash.models.records.proposal import Comment
from apistash.models.upstream import Upstream
from apistash.services.admin.models import InAccount, Paged, Paging
from apistash.services.versions.diff import Difference

Remark = Annotated[str, characters(4000), NOT_BLANK]
SharedSpace = Annotated[str, Matching(f"organization|team:{SLUG}", "organization or team:NAME")]
# "try" is on oneself, "widen" is to a team or a percentage, and "stop" ends the trial.
Step = Literal[
    "comment",
    "evaluate",
    "approve",
    "reject",
    "withdraw",
    "revise",
    "update",
    "publish",
    "bypass",
    "try",
    "widen",
    "stop",
]


class ReviewSpec(Input):
    space: SharedSpace
    approvals: int = Field(default=1, ge=1, le=10)


ReviewSpecs = Annotated[list[ReviewSpec], entries(1000), distinct_by("space")]


class SetReview(InAccount):
    spaces: ReviewSpecs = Field(description="Replaces the whole list.")
    only: SharedSpace | None = Field(default=None, description="Leave every other space as it is.")


class Reviews(Model):
    spaces: list[ReviewSpec]


class ListProposals(Paging, InAccount):
    space: SpaceLabel | None = None
    closed: bool = Field(default=False, description="Those of the last 90 days, not the open ones.")


class OneProposal(InAccount):
    proposal: ProposalId


class Decide(OneProposal):
    comment: Remark | None = None


class AddComment(OneProposal):
    comment: Remark


class Publish(OneProposal):
    bypass: Reason | None = Field(
        default=None, description="An admin's reason to need no approval."
    )


class Try(OneProposal):
    """With none of these, it is tried on the caller's own Connections."""

    team: TeamName | None = None
    percent: int | None = Field(default=None, ge=1, le=100)
    stop: bool = False

    @model_validator(mode="after")
    def _one_at_a_time(self) -> Self:
        if sum(map(bool, (self.team, self.percent, self.stop))) > 1:
            raise invalid("give only one of team, percent and stop")
        return self


class TrialView(Model):
    people: list[str] = Field(description="Those who are trying it on themselves.")
    teams: list[str]
    percent: int


class ProposalView(Model):
    id_is_public: ClassVar[bool] = True

    id: str
    type: ContentType
    space: str
    name: str
    author: str
    authors: list[str]
    state: Literal["open", "approved", "published", "rejected", "withdrawn", "closed"] = Field(
        description="It is closed if its item was deleted while it was open."
    )
    deletes: bool = Field(description="It proposes to delete the item.")
    purges: bool = Field(description="That deletion cannot be undone.")
    suggested: bool = Field(description="It was begun by somebody who may only propose there.")
    version: int = Field(description="If it is suggested, 0 to all but reviewers until published.")
    base: int = Field(description="The version that it changes, or 0 for a new item.")
    outdated: bool = Field(description="Another version has become active since.")
    approvals: list[str]
    approvals_needed: int
    trial: TrialView | None
    note: str
    at: datetime
    comment_count: int
    yours: bool = Field(description="The caller wrote some of it.")
    awaits_you: bool = Field(description="It needs approvals, and the caller can give one.")


class Proposals(Paged):
    items: list[ProposalView]


class ProposalChanged(Model):
    proposal: ProposalView
    changed: bool


class ClashView(Model):
    """Each side is a text, or null if it removed the thing. They differ only where they clash."""

    place: str
    steps: list[str] = Field(description="The place in parts, such as files, run.sh, content.")
    text_file: str | None = Field(description="If it is in a folder's text file: that file's path.")
    proposed: str | None
    active: str | None


class Audience(Model):
    connections: int = Field(description="How many working Connections will be served it.")
    people: int
    assigned: int = Field(description="How many of them start their tasks as it.")
    people_on_trial: int = Field(default=0, description="How many of the people get it already.")
    in_trial: list[str] = Field(
        default=[],
        description="For a reviewer: the first 500 members and keys that get it already.",
    )


class ProposalDetail(Model):
    """All but `proposal` and `comments` is empty once the item has been deleted."""

    proposal: ProposalView
    comments: list[Comment]
    evaluations: list[Evaluation] = Field(
        default=[],
        description="Oldest first, for its reviewers. An author is not sent others' answers.",
    )
    definition: dict[str, Any] = {}
    differences: list[Difference] = Field(
        default=[], description="From the version that it changes."
    )
    clashes: list[ClashView] = Field(
        default=[], description="With the active version, if outdated."
    )
    live_already: bool = Field(default=False, description="The active version has its change.")
    tokens_before: Tokens | None = None
    tokens_after: Tokens | None = None
    findings: list[dict[str, Any]] = Field(default=[], description="What `lint` says of it.")
    runnable: list[str] = Field(default=[], description="What in it can run on a laptop.")
    upstream: Upstream | None = Field(default=None, description="Where the proposed one came from.")
    upstream_caveats: list[str] = Field(default=[], description="How far that can be relied on.")
    runnable_changes: list[str] = Field(default=[], description="How that differs from its base.")
    audience: Audience | None = None
    sharing: dict[str, bool] = Field(
        default={}, description="Those of `optional` and `library` that publishing changes."
    )
    in_git: bool = Field(
        default=False, description="A workspace file lists its item, and does not have this change."
    )
    exposed_before: bool = False
    exposed_after: bool = Field(default=False, description="Once it is published.")
    steps: list[Step] = Field(default=[], description="What the caller can do with it now.")
