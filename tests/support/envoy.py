"""Envoy's files name types whose modules the reader must have imported."""

import importlib
import importlib.resources
import re


def import_types_in(text):
    for package in re.findall(r"type\.googleapis\.com/([a-z0-9_.]+)\.[A-Z]", text):
        for module in importlib.resources.files(package).iterdir():
            if module.name.endswith("_pb2.py"):
                importlib.import_module(f"{package}.{module.name[:-3]}")
