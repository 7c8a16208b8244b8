async () => {
  const choices = [undefined, { timeZone: "us/eastern", timeStyle: "short" }, { hour: "numeric", minute: "numeric" }];
  return {
    resolved: choices.map((options) => new Intl.DateTimeFormat(undefined, options).resolvedOptions()),
    supported: Intl.DateTimeFormat.supportedLocalesOf(["de-DE", "ja"]),
  };
}
