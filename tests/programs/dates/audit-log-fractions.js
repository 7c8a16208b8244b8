async () => {
  const at = new Date("2026-08-09T07:06:05.049Z");
  const clock = { hour: "2-digit", minute: "2-digit", second: "2-digit" };
  return ["en-US", "de-DE"].flatMap((locale) =>
    [1, 2, 3].map((fractionalSecondDigits) => at.toLocaleTimeString(locale, { ...clock, fractionalSecondDigits })),
  );
}
