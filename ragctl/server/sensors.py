"""The machine as Prometheus metrics: memory everywhere, temperatures and GPU memory where they are reported."""

from collections.abc import Iterator
from contextlib import suppress

import psutil
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from ragctl.host.capacity import usable_memory
from ragctl.runtime.providers.hardware import nvidia_readings

_MIB = 1 << 20


class Sensors(Collector):
    def collect(self) -> Iterator[Metric]:
        resident, available = psutil.Process().memory_info().rss, usable_memory().available
        yield GaugeMetricFamily("process_resident_memory_bytes", "The server's resident memory.", resident)
        yield GaugeMetricFamily("ragctl_memory_available_bytes", "The memory left to the server.", available)
        heat = GaugeMetricFamily("ragctl_temperature_celsius", "A chip's hottest sensor.", labels=["chip"])
        used = GaugeMetricFamily("ragctl_gpu_memory_used_bytes", "GPU memory in use.", labels=["gpu"])
        total = GaugeMetricFamily("ragctl_gpu_memory_total_bytes", "GPU memory in all.", labels=["gpu"])
        for chip, celsius in _temperatures().items():
            heat.add_metric([chip], celsius)
        for gpu, *readings in nvidia_readings("index,memory.used,memory.total,temperature.gpu", timeout=3):
            gauges = ((used, gpu, _MIB), (total, gpu, _MIB), (heat, f"gpu{gpu}", 1))
            for (gauge, label, scale), reading in zip(gauges, readings, strict=False):
                with suppress(ValueError):  # "[N/A]", as on a GPU that shares the machine's memory
                    gauge.add_metric([label], float(reading) * scale)
        yield from (gauge for gauge in (heat, used, total) if gauge.samples)


def _temperatures() -> dict[str, float]:
    read = getattr(psutil, "sensors_temperatures", dict)  # only Linux and FreeBSD have it
    try:
        return {
            chip: max(sensor.current for sensor in sensors) for chip, sensors in read().items() if sensors
        }
    except OSError:
        return {}
