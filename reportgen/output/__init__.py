"""Each format only reads a report. A format's module is imported when it is asked for, so none pays for another."""
