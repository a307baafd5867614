"""Formats that are not read, each with the way to a file that is."""

from bayes_judgment.data.errors import DataError

_EXPORT = "Export the trials as CSV."
_EPRIME = "Merge the .edat files in E-Merge, and export them from E-DataAid as tab-delimited text."
_FORMATS = {
    (".edat", ".edat2", ".edat3", ".emrg", ".emrg2", ".emrg3"): ("an E-Prime data file", _EPRIME),
    (".psydat",): ("a PsychoPy pickle", "Use the .csv file that PsychoPy saved beside it."),
    (".pkl", ".pickle"): ("a Python pickle", f"Opening one can run code. {_EXPORT}"),
    (".mat",): ("a MATLAB file", "Save the trials as CSV, with writetable."),
    (".npy", ".npz"): ("a NumPy file", _EXPORT),
    (".h5", ".hdf5", ".nc"): ("an HDF5 or netCDF file", _EXPORT),
    (".feather", ".arrow"): ("an Arrow file", "Save it as Parquet or CSV."),
    (".sas7bdat", ".xpt"): ("a SAS file", _EXPORT),
    (".jasp", ".omv"): ("a JASP or jamovi file", _EXPORT),
    (".numbers",): ("a Numbers document", _EXPORT),
    (".doc", ".docx"): ("a Word document", _EXPORT),
    (".db", ".sqlite", ".mdb", ".accdb"): ("a database", _EXPORT),
    (".7z", ".rar", ".tar", ".tgz", ".zst"): ("a kind of archive", "Unpack it first."),
}
_EPRIME_LOG = "*** Header Start ***"


def refuse_unread(content: bytes, ending: str, name: str) -> None:
    """Name such a format. Text is text whatever its ending, as MATLAB's `save -ascii` writes it."""
    known = [about for endings, about in _FORMATS.items() if ending in endings]
    if known and b"\0" in content[:4096]:
        raise DataError(f"{name} is {known[0][0]}, a format that is not read. {known[0][1]}")
    if _EPRIME_LOG.encode() in content[:64].replace(b"\0", b""):
        raise DataError(f"{name} is an E-Prime log, a format that is not read. {_EPRIME}")
