async () => {
  const options = { weekday: "long", month: "long", day: "numeric", hour: "numeric", minute: "2-digit" };
  return Intl.DateTimeFormat("en-US", { ...options, timeZone: "America/Toronto" }).formatToParts(1782050400000);
}
