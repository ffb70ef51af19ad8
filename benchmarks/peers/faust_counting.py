"""Distinct citations by year as an idiomatic Faust agent: records, `async for`, one Redis call a citation, `send`.

usage: faust_counting.py KAFKA INPUT OUTPUT FOLDER REDIS
"""

import sys

import faust
import redis.asyncio

COUNT = """
if redis.call('HSETNX', KEYS[1], ARGV[1], ARGV[2]) == 1 then redis.call('HINCRBY', KEYS[2], ARGV[2], 1) end
return redis.call('HGETALL', KEYS[2])
"""


class Paper(faust.Record):
    id: str
    year: int
    references: list[str] = ()


class Citation(faust.Record):
    citing: str
    cited: str
    year: int


class History(faust.Record):
    id: str
    history: dict[str, int]


kafka, source, sink, folder, url = sys.argv[1:]
app = faust.App(
    f"{source}.faust", broker=f"kafka://{kafka}", datadir=folder, web_enabled=False, topic_disable_leader=True
)
histories = app.topic(sink, value_type=History)
script = redis.asyncio.from_url(url, decode_responses=True).register_script(COUNT)


async def count(citing: str, cited: str, year: int) -> None:
    flat = await script([f"{source}:citers:{cited}", f"{source}:counts:{cited}"], [citing, year])
    await histories.send(key=cited, value=History(cited, dict(zip(flat[::2], map(int, flat[1::2]), strict=True))))


@app.agent(app.topic(source, value_type=Paper if source.endswith("papers") else Citation))
async def counting(events: faust.Stream) -> None:
    async for event in events:
        if isinstance(event, Paper):
            for cited in event.references:
                await count(event.id, cited, event.year)
        else:
            await count(event.citing, event.cited, event.year)


sys.argv[1:] = ["--loop", "uvloop", "worker", "--loglevel", "warn"]
app.main()
