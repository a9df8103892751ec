"""How an agent should use and save content. `bootstrap` and a sync both send it."""

from pathlib import Path

from pydantic_core import from_json

CONTENT_WORKFLOW = from_json(Path(__file__).with_name("content_workflow.json").read_bytes())
