import { mechanism } from "../contract.ts";

export default mechanism("tools", {
  id: "read-image",
  purpose: "Offers a tool that shows an image file, to a model that can see one.",
  when: (_, { model }) => model.seesImages === true,
  tools: {
    read_image: {
      description: "Shows you a PNG, JPEG, GIF or WebP file.",
      parameters: { type: "object", properties: { path: { type: "string" } }, required: ["path"] },
      async run({ path }, { read }) {
        const { image, error } = await read(String(path));
        if (image) return { type: "output", output: `${path}:`, images: [image] };
        return { type: "output", output: error ?? `${path} is text, not an image.`, exitCode: 1 };
      },
    },
  },
});
