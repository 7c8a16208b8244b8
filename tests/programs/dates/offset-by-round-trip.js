async () => {
  const offset = (at, timeZone) => (new Date(at.toLocaleString("en-US", { timeZone })) - at) / 6e4;
  const zones = ["America/St_Johns", "Asia/Kathmandu", "Australia/Lord_Howe", "Europe/Dublin", "Pacific/Auckland"];
  return zones.map((zone) => [zone, offset(new Date("2026-01-15"), zone), offset(new Date("2026-07-15"), zone)]);
}
