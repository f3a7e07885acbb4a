import time

from streamlit.runtime.media_file_manager import MediaFileManager
from streamlit.runtime.memory_media_file_storage import MemoryMediaFileStorage

from pages.server.streamlit_internals import DOWNLOAD_GRACE_SECONDS, DownloadGracePeriod


def test_a_generated_download_outlasts_other_users_page_runs_and_is_then_deleted():
    storage = MemoryMediaFileStorage("/media")
    manager = MediaFileManager(storage)
    grace_period = DownloadGracePeriod(manager)
    manager.execute_deferred(manager.add_deferred(lambda: b"id\n1\n", "text/csv", "button", "list.csv"))
    for _ in range(3):
        manager.remove_orphaned_files()
    grace_period.delete_overdue_files(time.monotonic())
    assert [file.content for file in storage._files_by_id.values()] == [b"id\n1\n"]
    grace_period.delete_overdue_files(time.monotonic() + DOWNLOAD_GRACE_SECONDS)
    assert storage._files_by_id == {}
