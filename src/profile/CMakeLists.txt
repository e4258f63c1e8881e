heddle_part(profile USES driver report LIBRARIES llvm_headers)
