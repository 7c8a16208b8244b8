async () => {
  const rad = (d) => (d * Math.PI) / 180;
  return [
    [48.8566, 2.3522],
    [40.7128, -74.006],
    [-33.8688, 151.2093],
    [35.6762, 139.6503],
  ].map(([lat, lon]) => {
    const a =
      Math.sin(rad(lat - 51.5) / 2) ** 2 +
      Math.cos(rad(51.5)) * Math.cos(rad(lat)) * Math.sin(rad(lon + 0.12) / 2) ** 2;
    return 12742 * Math.atan2(Math.sqrt(a), Math.sqrt(1 - a));
  });
};
