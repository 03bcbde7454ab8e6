"""Two tasks await each other, and a third awaits one of them."""

import asyncio
import json
import threading
import time


async def wait_for(tasks, index):
    await tasks[index]


async def main():
    tasks = []
    tasks += [asyncio.create_task(wait_for(tasks, index)) for index in (1, 0, 0)]
    await asyncio.sleep(0)
    print(json.dumps({"id": threading.get_native_id(), "cycle": sorted(map(id, tasks[:2]))}))
    print("ready", flush=True)
    time.sleep(86400)


asyncio.run(main())
