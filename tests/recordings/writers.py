"""Writes (samples, channels) at a rate in each format, by other code than that which reads it."""

import h5py
import nptdms
import numpy as np
import pandas as pd
import pyuff
import soundfile
from scipy.io import savemat


def named(samples):
    return {f"ch{at}": column for at, column in enumerate(samples.T)}


def audio(**how):
    return lambda path, samples, rate: soundfile.write(path, samples, rate, **how)


def mat73(path, samples, rate):
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, value in (named(samples) | {"Fs": np.array([rate], float)}).items():
            file.create_dataset(f"rig/data/{name}", data=value[None]).attrs["MATLAB_class"] = np.bytes_(
                "double"
            )
        for group in ("rig", "rig/data"):
            file[group].attrs["MATLAB_class"] = np.bytes_("struct")
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")


def tdms(path, samples, rate, **facts):
    with nptdms.TdmsWriter(path) as writer:
        for part in np.array_split(samples, 3):
            facts = {"wf_increment": 1 / rate} | facts
            writer.write_segment(
                [nptdms.ChannelObject("rig", k, v.copy(), facts) for k, v in named(part).items()]
            )


def uff(path, samples, rate, binary=0, func_type=1):
    path.unlink(missing_ok=True)
    common = {"type": 58, "binary": binary, "func_type": func_type, "x": np.arange(len(samples)) / rate}
    common |= {
        "rsp_node": 1,
        "rsp_dir": 1,
        "ref_node": 1,
        "ref_dir": 1,
        "abscissa_spacing": 1,
        "orddenom_spec_data_type": 0,
    }
    pyuff.UFF(str(path)).write_datasets(
        [common | {"id1": k, "data": v.copy()} for k, v in named(samples).items()], "add"
    )


def lvm(path, samples, rate, pause_s=0):
    """Two segments, with decimal commas."""
    lines = [
        "LabVIEW Measurement\t",
        "Separator\tTab",
        "Decimal_Separator\t,",
        "X_Columns\tNo",
        "***End_of_Header***\t",
    ]
    channels, half = samples.shape[1], len(samples) // 2
    for start_s, part in [(0, samples[:half]), (half / rate + pause_s, samples[half:])]:
        facts = {"Samples": len(part), "Date": "2024/02/19", "Time": "09:51:40.5", "X_Dimension": "Time"}
        facts |= {"X0": f"{start_s:.16E}", "Delta_X": f"{1 / rate:.6E}"}
        lines += ["\t", f"Channels\t{channels}" + "\t" * channels]
        lines += [name + f"\t{value}" * channels + "\t" for name, value in facts.items()]
        lines += ["***End_of_Header***\t", "\t".join(["X_Value", *named(part), "Comment"])]
        lines += ["".join(f"\t{value:.9f}" for value in row) for row in part]
    path.write_text("\n".join(lines).replace(".", ",") + "\n")


def hdf5(path, samples, rate):
    with h5py.File(path, "w") as file:
        file.create_dataset("rig/acceleration", data=samples).attrs["sample_rate"] = rate


def table(samples, rate):
    return pd.DataFrame({"time": np.arange(len(samples)) / rate} | named(samples))


def stamped(path, samples, rate):
    stamps = pd.Timestamp("2024-12-31 23:59:59.99") + pd.to_timedelta(np.arange(len(samples)) / rate, "s")
    pd.DataFrame(named(samples), stamps).to_parquet(path)


# Each file's name, its writer, and how exactly it keeps a sample between -1 and 1.
WRITERS = {
    "8.wav": (audio(subtype="PCM_U8"), 2e-2),
    "16.wav": (audio(subtype="PCM_16"), 1e-4),
    "24.WAV": (audio(subtype="PCM_24", format="WAVEX"), 1e-6),
    "32.wav": (audio(subtype="PCM_32"), 1e-6),
    "float.wav": (audio(subtype="FLOAT"), 1e-6),
    "rf64.wav": (audio(subtype="DOUBLE", format="RF64"), 1e-6),
    "a.flac": (audio(subtype="PCM_24"), 1e-6),
    "5.mat": (lambda path, samples, rate: savemat(path, {"rig": {"data": named(samples), "fs": rate}}), 1e-6),
    "73.mat": (mat73, 1e-6),
    "a.npy": (lambda path, samples, rate: np.save(path, table(samples, rate).to_numpy().T), 1e-6),
    "a.npz": (lambda path, samples, rate: np.savez_compressed(path, x=samples, sample_rate=rate), 1e-6),
    "a.tdms": (tdms, 1e-6),
    "58.uff": (uff, 1e-5),
    "58b.unv": (lambda *given: uff(*given, binary=1), 1e-6),
    "a.lvm": (lvm, 1e-6),
    "a.parquet": (stamped, 1e-6),
    "a.h5": (hdf5, 1e-6),
    "a.xlsx": (lambda path, *given: table(*given).to_excel(path, index=False, startrow=2), 1e-6),
    "a.csv": (lambda path, samples, rate: table(samples, rate).to_csv(path), 1e-6),
    "a.tsv": (lambda path, *given: table(*given).to_csv(path, sep="\t", decimal=",", index=False), 1e-6),
    "a.txt": (lambda path, *given: np.savetxt(path, table(*given)), 1e-6),
}
