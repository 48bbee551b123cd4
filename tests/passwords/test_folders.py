import pytest

from tests.passwords.staging import ROOT, plain_only, writes
from tests.support.client import connect

pytestmark = pytest.mark.anyio


async def test_folders_are_created_listed_moved_and_moved_back(davenport, sam):
    work = (await davenport.call("passwords_create_folder", label="Work"))["id"]
    made = await davenport.call(
        "passwords_create_folder", label="Servers", parent="work", favorite=True
    )
    servers = made["id"]
    sam.add_password("SSH", "x", folder=servers)

    listed = (await davenport.call("passwords_list_folders"))["folders"]
    assert [(f["id"], f.get("path"), f.get("parent")) for f in listed] == [
        (work, None, None),
        (servers, "Work/Servers", work),
    ]
    one = await davenport.call("passwords_get_folder", id=servers)
    assert (one["folder"], one["entries"], one["subfolders"]) == (listed[1], 1, 0)

    await davenport.call("passwords_update_folder", id=servers, label="Hosts")
    assert (sam.read(servers)["parent"], sam.read(servers)["favorite"]) == (work, True)
    moved = await davenport.call("passwords_update_folder", id="Work/Hosts", parent="/")
    assert sam.read(servers)["parent"] == ROOT
    await davenport.call("undo", change_id=moved["change_id"])
    assert (sam.read(servers)["parent"], sam.read(servers)["label"]) == (work, "Hosts")


async def test_a_trashed_folder_takes_its_contents_and_brings_them_back(davenport, sam, dialog):
    top = sam.add_folder("Top")
    entry = sam.add_password("Inside", "x", folder=sam.add_folder("Sub", top))
    sam.add_password("Outside", "x")

    await davenport.call("passwords_delete_folder", id=top)

    assert "with 1 entry and 1 subfolder" in dialog.questions[0]
    assert (await davenport.call("passwords_list"))["total"] == 1
    trash = await davenport.call("passwords_list_folders", trashed=True)
    assert [folder["id"] for folder in trash["folders"]] == [top]
    for tool, arguments in [
        ("passwords_delete_folder", {"id": top}),
        ("passwords_delete", {"id": entry}),
        ("passwords_restore", {"id": entry}),
        ("passwords_update", {"id": entry, "folder": "/"}),
    ]:
        assert (await davenport.error(tool, **arguments)).code == "conflict"
    await davenport.call("passwords_restore_folder", id=top)
    assert (await davenport.call("passwords_list"))["total"] == 2


@plain_only
async def test_cycles_ambiguous_names_and_the_root_are_refused(davenport, server, sam):
    top = sam.add_folder("Top")
    deep = sam.add_folder("Twin", sam.add_folder("Sub", top))
    sam.add_folder("Twin", top)
    for arguments, code in [
        ({"id": top, "parent": deep}, "invalid_input"),
        ({"id": top, "parent": top}, "invalid_input"),
        ({"id": "Twin", "label": "x"}, "invalid_input"),
        ({"id": ROOT, "label": "x"}, "forbidden"),
    ]:
        assert (await davenport.error("passwords_update_folder", **arguments)).code == code
    assert (await davenport.error("passwords_delete_folder", id="/")).code == "forbidden"
    assert not writes(server)


@plain_only
async def test_a_cycle_made_elsewhere_is_listed_and_can_be_mended(davenport, sam):
    top = sam.add_folder("Top")
    sam.edit(top, parent=sam.add_folder("Sub", top))

    assert (await davenport.call("passwords_list_folders"))["total"] == 2
    await davenport.call("passwords_update_folder", id=top, parent="/")
    assert sam.read(top)["parent"] == ROOT


@plain_only
async def test_hiding_a_folder_says_that_it_cannot_be_undone(davenport, sam, dialog):
    done = await davenport.call("passwords_update_folder", id=sam.add_folder("Top"), hidden=True)
    assert "cannot be undone" in dialog.questions[0]
    assert done["undoable"] is False


@plain_only
async def test_a_token_cannot_hide_a_folder(server, sam):
    folder = sam.add_folder("Top")
    async with connect(server.environment(sam)) as model:
        error = await model.error("passwords_update_folder", id=folder, hidden=True)
    assert (error.code, sam.read(folder)["hidden"]) == ("forbidden", False)


async def test_tags_are_listed_by_name(davenport, sam):
    red, blue = sam.add_tag("red", "#f00"), sam.add_tag("Blue", "#00f")
    sam.trash(sam.add_tag("Gone"))
    assert (await davenport.call("passwords_list_tags"))["tags"] == [
        {"id": blue, "label": "Blue", "color": "#00f"},
        {"id": red, "label": "red", "color": "#f00"},
    ]
