timezone: UTC
late: {percent_per_day: 10}
