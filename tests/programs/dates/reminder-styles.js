async () => {
  const at = new Date("2026-09-04T13:05:00Z");
  return ["en-US", "en-GB", "de", "fr", "ja"].flatMap((locale) =>
    ["full", "long", "medium", "short"].map((style) =>
      at.toLocaleString(locale, { dateStyle: style, timeStyle: style, timeZone: "Europe/Paris" }),
    ),
  );
}
