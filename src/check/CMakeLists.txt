heddle_part(check USES driver report)
