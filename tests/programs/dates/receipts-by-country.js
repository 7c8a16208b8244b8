async () => {
  const paid = new Date("2026-11-05T17:08:09Z");
  const locales = "en-US en-GB en-CA en-AU en-IN de fr es pt-BR it nl ja zh ko".split(" ");
  return locales.map((locale) => [paid.toLocaleString(locale), paid.toLocaleTimeString(locale)]);
}
