# The user settings of the servers under test. This index takes seconds to build.
Index:
  StandardLibrary: No
