async () => {
  const week = Array.from({ length: 7 }, (_, i) => new Date(2026, 5, 1 + i));
  return ["en-US", "de", "fr", "es", "pt-BR", "ko"].map((locale) =>
    week.map(new Intl.DateTimeFormat(locale, { weekday: "short", day: "numeric", month: "short" }).format),
  );
}
