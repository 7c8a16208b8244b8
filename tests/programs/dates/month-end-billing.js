async () => {
  const padded = { year: "numeric", month: "2-digit", day: "2-digit" };
  return Array.from({ length: 12 }, (_, month) => new Date(2028, month + 1, 0)).map((end) =>
    ["en-US", "en-GB", "de-DE", "ja-JP"].map((locale) => end.toLocaleDateString(locale, padded)),
  );
}
