async () => {
  return ["Europe/Madrid", "asia/tokyo", "Europe/Nowhere", "", "GMT+2", "-08:00", "Etc/GMT+5"].map((timeZone) => {
    try {
      return Intl.DateTimeFormat(undefined, { timeZone }).resolvedOptions().timeZone;
    } catch (error) {
      return `${error.name}: ${error.message}`;
    }
  });
}
