"""Put uploads and samples on the desk. A file that cannot be read leaves the desk as it was."""

from dashboard.desk import Desk
from sample_data import Sample


def open_sample(desk: Desk, sample: Sample) -> None:
    from psp_engine.readers import read_file

    desk.open(read_file(sample.path), [read_file(path).book for path in sample.history])
