async () => {
  const clocks = [
    { hour12: true },
    { hour12: false },
    ...["h11", "h12", "h23", "h24"].map((hourCycle) => ({ hourCycle })),
  ];
  return ["2026-04-01T00:05Z", "2026-04-01T12:05Z"].map((at) =>
    clocks.map((clock) => new Date(at).toLocaleTimeString("en-US", { hour: "2-digit", minute: "2-digit", ...clock })),
  );
}
