"""Prints how many tests passed and how many failed in a JUnit XML report."""

import sys
from xml.etree import ElementTree

outcomes = [
    {child.tag for child in case}
    for case in ElementTree.parse(sys.argv[1]).iter("testcase")
]
ran = [tags for tags in outcomes if "skipped" not in tags]
failed = sum("failure" in tags for tags in ran)
print(len(ran) - failed, failed)
