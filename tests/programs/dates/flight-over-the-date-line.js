async () => {
  const leaves = new Date("Apr 3, 2026 10:35 PM PDT");
  const lands = new Date(+leaves + 15 * 36e5);
  const show = (at, timeZone) =>
    at.toLocaleString("en-AU", { timeZone, weekday: "short", hour: "numeric", minute: "2-digit" });
  return { leaves: show(leaves, "America/Los_Angeles"), lands: show(lands, "Australia/Sydney") };
}
