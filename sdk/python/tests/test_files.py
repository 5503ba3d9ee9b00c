"""Files, both ways."""

import os

import pytest
from support import fails
from support.website import website


async def read(task):
    return await task.files[0].text()


async def test_three_megabytes_go_each_way(home, start, caller):
    content = os.urandom(3_000_000)
    (home / "Bericht 1&2 ü.pdf").write_bytes(content)

    async def reverse(task):
        (file,) = task.files
        described = [file.name, file.media_type, file.size]
        return {"got": described, "files": [(await file.read())[::-1], file]}

    worker = await start("worker", reverse)
    result = await caller.call(worker.id, "reverse", files=["Bericht 1&2 ü.pdf"])
    assert result["got"] == ["Bericht 1&2 ü.pdf", "application/pdf", 3_000_000]
    assert [await file.read() for file in result.files] == [content[::-1], content]


async def test_an_upload_is_named_reused_and_deleted(start, caller):
    worker = await start("worker", read)
    file = await caller.upload(b"", name="empty.csv", expires_in=600)
    assert (file.media_type, file.size) == ("text/csv", 0)
    assert await caller.call(worker.id, "read", files=[file]) == {"message": ""}
    await file.delete()
    with fails("NOT_FOUND"):
        await file.read()


@pytest.mark.parametrize("claim", [{"sha256": "0" * 64}, {"size": 3}, {"size": 300}])
async def test_a_file_that_is_not_what_was_signed_is_refused(start, caller, claim):
    worker = await start("worker", read)
    record = (await caller.upload(b"the real text")).to_dict() | claim
    with fails("INTENT_HANDLER_ERROR", "does not have the size and hash"):
        await caller.call(worker.id, "read", {"files": [record]})


async def test_a_file_is_fetched_only_at_the_own_directory(directory, start, caller):
    worker = await start("worker", read)
    record, visits = (await caller.upload(b"text")).to_dict(), []
    with website(lambda request, _: visits.append(request.path)) as elsewhere:
        moved = record | {"url": record["url"].replace(directory.url, elsewhere)}
        assert await caller.call(worker.id, "read", {"files": [moved]}) == {"message": "text"}
        for url in [f"{elsewhere}/report.pdf", f"{directory.url}/files/../stats"]:
            with fails("INTENT_HANDLER_ERROR", "is not at the directory"):
                await caller.call(worker.id, "read", {"files": [record | {"url": url}]})
    assert not visits


async def test_a_string_from_a_sender_never_becomes_a_path(home, start, caller):
    async def repeat(task):
        return task.payload

    (home / "private.txt").write_text("private")
    worker = await start("worker", repeat)
    result = await caller.call(worker.id, "repeat", {"files": ["private.txt"]})
    assert (result, result.files) == ({"files": ["private.txt"]}, [])


async def test_what_cannot_be_sent_says_why(home, caller):
    with fails("INVALID_FILE", "'missing.pdf'", "No such file"):
        await caller.upload("missing.pdf")
    with fails("INVALID_FILE", "not a regular file"):
        await caller.upload(home)
    with fails("TOO_LARGE", "BEAM_MAX_FILE_BYTES"):
        await caller.upload(bytes(20_000_000))
