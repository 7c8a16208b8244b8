async () => {
  return [
    ["de-DE", "1.234,56"],
    ["en-US", "1,234.56"],
  ].map(([locale, text]) => {
    const parts = new Intl.NumberFormat(locale).formatToParts(12345.6);
    const symbol = (type) => parts.find((part) => part.type === type).value;
    return Number(text.replaceAll(symbol("group"), "").replace(symbol("decimal"), "."));
  });
};
