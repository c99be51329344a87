import asyncio


async def main():
    print(await asyncio.gather(asyncio.sleep(0.01, "a"), asyncio.to_thread(len, "bc")))


asyncio.run(main())
