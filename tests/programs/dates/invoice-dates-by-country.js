async () => {
  const due = new Date("2026-02-03");
  const locales = "en-US en-GB en-CA en-AU en-IN de-DE fr-FR es-ES pt-BR it-IT nl-NL ja-JP zh-CN ko-KR".split(" ");
  const long = { year: "numeric", month: "long", day: "numeric" };
  return locales.map((locale) => [due.toLocaleDateString(locale), due.toLocaleDateString(locale, long)]);
}
