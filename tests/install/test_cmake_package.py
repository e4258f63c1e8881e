"""find_package(Heddle), in a project that is configured and built without `heddle run`."""

import unittest
from xml.etree import ElementTree

from fixture import BUILD, KERNEL, NVCC, HeddleTest

# The program leaks, so it passes under run and fails under check.
PROJECT = """
cmake_minimum_required(VERSION 3.20)
project(App CUDA)
enable_testing()
add_executable(app app.cu)
set_target_properties(app PROPERTIES CUDA_ARCHITECTURES 75-real)
add_test(NAME before COMMAND app)
add_test(by_file_name app)
find_package(Heddle 0.1 REQUIRED)
heddle_wrap_tests(EXCLUDE ^left_alone$ OPTIONS --device t4)
heddle_wrap_tests(CHECK INCLUDE ^checked)
add_subdirectory("sub folder")
"""

SUBFOLDER = r"""
add_test(NAME arguments COMMAND app "" "a$<SEMICOLON>b" [[${c} "d"]])
set_tests_properties(arguments PROPERTIES PASS_REGULAR_EXPRESSION [=[^42 750 \[\] \[a.b\] \[\${c} "d"\]]=])
add_test(NAME script COMMAND sh -c [["$0" && test "$HEDDLE_DEVICE" = t4]] $<TARGET_FILE:app>)
add_test(NAME left_alone COMMAND sh -c [[test -z "$HEDDLE_DEVICE"]])
add_test(NAME checked COMMAND app)
add_test(NAME checked_by_output COMMAND app)
set_tests_properties(checked_by_output PROPERTIES PASS_REGULAR_EXPRESSION "42 750")
set_property(DIRECTORY PROPERTY TEST_INCLUDE_FILES "${CMAKE_CURRENT_SOURCE_DIR}/discovered.cmake")
"""


class PackageTest(HeddleTest):
    def verdicts(self, folder):
        self.execute("ctest", "--test-dir", folder, "--output-junit", self.folder / "junit.xml", status=8)
        return {
            test.get("name"): test.get("status")
            for test in ElementTree.parse(self.folder / "junit.xml").getroot()
        }

    def test_one_call_puts_the_tests_under_heddle(self):
        self.execute("cmake", "--install", BUILD, "--prefix", self.folder / "first")
        prefix = (self.folder / "first").rename(self.folder / "second placé")
        self.write("CMakeLists.txt", PROJECT)
        self.write("app.cu", KERNEL)
        self.write("sub folder/CMakeLists.txt", SUBFOLDER)
        self.write("sub folder/discovered.cmake", "add_test(discovered ../app)")
        self.execute("cmake", "-B", "out", f"-DCMAKE_PREFIX_PATH={prefix}", f"-DCMAKE_CUDA_COMPILER={NVCC}")
        self.execute("cmake", "--build", "out")

        below = dict.fromkeys(["arguments", "script", "left_alone", "discovered"], "run")
        below |= dict.fromkeys(["checked", "checked_by_output"], "fail")
        self.assertEqual(self.verdicts("out"), {"before": "run", "by_file_name": "run", **below})
        self.assertEqual(self.verdicts("out/sub folder"), below)


if __name__ == "__main__":
    unittest.main()
