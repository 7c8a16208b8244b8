async () => {
  return [undefined, "tr", "tr-TR", "el", "de", "lt"].map((locale) =>
    ["Diyarbakır İZMİR Isparta", "Αθήνα", "Gießen"].map((city) => [
      city.toLocaleUpperCase(locale),
      city.toLocaleLowerCase(locale),
    ]),
  );
};
