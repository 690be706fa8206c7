import asyncio
import contextlib
import os
import signal
import threading
import time
import uuid
import warnings
from datetime import date
from decimal import Decimal
from pathlib import Path

from pydantic import BaseModel, field_validator

from reeve import CallError, Declined, File, ToolContext, check, handler, simulate, tool, verify

PNG = bytes.fromhex("89504e470d0a1a0a0000000d49484452000000010000000108060000001f15c489")


def note(text: str) -> int:
    """Gives how often this has been noted."""
    with open("notes", "a") as notes:
        notes.write(text + "\n")
    return Path("notes").read_text().splitlines().count(text)


@tool
def pay(amount: float, context: ToolContext) -> dict:
    """Pays."""
    if amount > 1000:
        raise Declined("The account has no funds.")
    note(f"pay {amount}")
    if amount == 13:
        os.kill(os.getpid(), signal.SIGKILL)
    return {"paid": float("nan") if amount == 0 else amount}


@simulate(pay)
def pretend(amount: float) -> dict:
    return {"wouldPay": amount}


@tool
def wire(amount: int) -> None:
    note("wire")
    raise TimeoutError("The gateway gave up.")


@verify(wire)
async def find_wire(context: ToolContext) -> dict:
    return {"done": True, "value": {"hasKey": len(context.idempotency_key) > 0}}


class Transfer(BaseModel):
    account: int
    amount: Decimal
    due: date

    @field_validator("amount")
    @classmethod
    def is_positive(cls, amount: Decimal) -> Decimal:
        if amount <= 0:
            raise ValueError("must be above 0")
        return amount


@tool(name="bank.transfer")
async def transfer(transfer: Transfer) -> dict:
    note("transfer")
    return {"got": transfer, "types": [type(value).__name__ for _, value in transfer]}


@tool(effect="read")
def limit() -> int:
    return 100


@tool(effect="read")
def flaky() -> int:
    if note("flaky") == 1:
        os.kill(os.getpid(), signal.SIGKILL)
    return 1


@tool(effect="read")
def scan() -> dict:
    return {"pages": [File("page.png", PNG)]}


@check
async def within_limit(call, context):
    most = (await context.read("limit")).value
    return [f"The limit is {most}."] if call["args"]["amount"] > most else []


@check
def cites_payment(result, context):
    return [] if any(one["tool"] == "pay" for one in context.receipts) else ["Nothing was paid."]


@handler
async def settle(assignment, context):
    stamp = await context.step("stamp", lambda: (note("stamp"), uuid.uuid4())[1])
    try:
        paid = await context.call("pay", assignment["inputs"]["input"])
    except Exception as error:
        note("caught")
        return {"output": f"{type(error).__name__}: {error}"}
    return {"output": {**paid.value, "stamp": stamp}}


@handler
def settle_and_crash(assignment, context):
    paid = context.call("pay", {"amount": 5})
    if note("pass") == 1:
        # Sent to the process, it could reach another thread only after this one has returned.
        signal.raise_signal(signal.SIGSEGV)
    return {"output": {**paid.value, "attempt": assignment["attempt"]}}


@handler
def insist(assignment, context):
    while True:
        try:
            return {"output": context.call("pay", {"amount": 5}).value}
        except CallError:
            raise
        except Exception:
            note("caught")
        finally:
            note("left")


@handler
def call_once(assignment, context):
    return {"output": context.call(**assignment["inputs"]["input"]).value}


@handler
def spin(assignment, context):
    note("began")
    try:
        while True:
            try:
                time.sleep(0.01)
            except Exception:
                note("caught")
    finally:
        note("left")


@handler
async def block_the_loop(assignment, context):
    if note("began") == 1:
        note(f"pid {os.getpid()}")
        time.sleep(600)
    return {"output": "free"}


@handler
def slip(assignment, context):
    return {"output": assignment["inputs"]["missing"]}  # slips


everybody = threading.Barrier(4)


@handler
def meet(assignment, context):
    everybody.wait(30)
    return {"output": os.getpid()}


@handler
async def meet_async(assignment, context):
    await asyncio.to_thread(everybody.wait, 30)
    return {"output": os.getpid()}


@handler
async def look_around(assignment, context):
    print("token", os.environ["BANK_TOKEN"])
    [attachment] = assignment["attachments"]
    return {
        "output": {
            "names": sorted(os.environ),
            "urls": [context.model.base_url, context.mcp.url],
            "tools": context.tools,
            "isSame": await context.read_attachment(attachment) == PNG,
            "hasWorkspace": context.workspace.is_dir(),
        }
    }


async def send() -> None:
    note("sent")


@tool(name="bank.forget")
async def forget() -> str:
    send()
    return "sent"


@tool(name="bank.defer")
async def defer() -> dict:
    return {"sent": send()}


@tool(name="bank.lazy")
def lazy():
    yield note("sent")


@handler
async def careless(assignment, context):
    warnings.simplefilter("ignore")
    match assignment["goal"]:
        case "drops":
            context.call("pay", {"amount": 5})
        case "reads":
            context.call("pay", {"amount": 5}).value
        case "detaches":
            asyncio.create_task(context.call("scan"))
        case "bypasses":
            pay(5, ToolContext("key"))
        case "blocks":
            context.sync.call("pay", {"amount": 5})
        case "lacks":
            os.environ["BANK_URL"]
        case "gathers":
            with contextlib.suppress(CallError):
                await asyncio.gather(context.call("forbidden"), context.call("scan"))
            await asyncio.to_thread(context.sync.call, "scan")
    return {"output": "Paid"}
