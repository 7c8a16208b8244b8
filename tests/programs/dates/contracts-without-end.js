async () => {
  const options = { dateStyle: "medium", timeStyle: "short", timeZone: "America/New_York" };
  const ends = ["9999-12-31T23:59:59Z", "0001-01-02", "1900-01-01", 8.64e15, -8.64e15];
  return ends.map((end) => new Date(end).toLocaleString("en-US", options));
}
