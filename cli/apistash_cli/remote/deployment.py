"""A deployed stack, reached with the deployer's own AWS credentials."""

from typing import Any, get_args

import boto3
from botocore.exceptions import BotoCoreError, ClientError

from apistash.services.people.accounts import install_operator_key
from apistash.store.failures import StoreFailure
from apistash.store.layout import Table
from apistash.store.store import Store
from apistash.transport.runtime import client_config
from apistash_cli.remote.api import Unconfirmed
from apistash_cli.system.failure import Failure


class Deployment:
    def __init__(self, stack: str, region: str | None, profile: str | None) -> None:
        try:
            session: Any = boto3.Session(region_name=region, profile_name=profile)
            [found] = session.client("cloudformation").describe_stacks(StackName=stack)["Stacks"]
        except (BotoCoreError, ClientError) as error:
            raise Failure(f"Cannot read the stack '{stack}': {error}") from None
        outputs = {each["OutputKey"]: each["OutputValue"] for each in found.get("Outputs", ())}
        try:
            self.url: str = outputs["ApiUrl"]
            tables = {table: outputs[f"{table.title()}Table"] for table in get_args(Table)}
        except KeyError:
            raise Failure(
                f"'{stack}' ({found['StackStatus']}) is not a finished apistash stack."
            ) from None
        self._store = Store(session.client("dynamodb", config=client_config(10)), tables)

    def install_operator_key(self, key_hash: str, *, replace: bool) -> bool:
        try:
            return install_operator_key(self._store, key_hash, replace=replace)
        except StoreFailure as failure:
            raise Unconfirmed(f"Cannot write to the stack's tables ({failure}).") from None
