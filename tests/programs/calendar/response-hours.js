async () => {
  const opened = Date.parse("2024-03-09T22:15:00-05:00");
  return ["2024-03-10T09:00:00+05:30", "2024-03-11T00:00:00.250Z"].map((s) => (new Date(s) - opened) / 36e5);
};
