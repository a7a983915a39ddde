export default {
  serverExternalPackages: ["marked", "sanitize-html"],
  rewrites: async () => [{ source: "/n/:title", destination: "/notes/:title" }],
};
