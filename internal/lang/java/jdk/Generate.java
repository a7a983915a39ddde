import java.lang.classfile.*;
import java.lang.classfile.Signature.*;
import java.lang.module.ModuleDescriptor;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.*;
import java.time.LocalDateTime;
import java.util.*;
import java.util.stream.Stream;
import java.util.zip.*;

/**
 * Writes the table of the JDK's classes. It needs Java 25.
 *
 * <pre>java Generate.java classes.zip NEWEST_JDK_HOME OLDER_JDK_HOME...</pre>
 *
 * The entry "packages" lists every package, and the module that exports it if one does. Each exported
 * package has an entry of its own, with a paragraph for each class.
 * Columns are parted by tabs, and flags are hexadecimal:
 *
 * <pre>
 * name   flags  superclass  interfaces  signature    (the first line)
 * name   flags  descriptor  signature   constant     (a field or a method)
 * </pre>
 */
public class Generate {
    static final int VISIBLE = ClassFile.ACC_PUBLIC | ClassFile.ACC_PROTECTED;

    static final Map<String, String> packages = new TreeMap<>();
    /** The lines of each class, by package, class and member. The first JDK to have a line gives it. */
    static final Map<String, Map<String, Map<String, String>>> table = new TreeMap<>();

    final Map<String, ClassModel> classes = new HashMap<>();
    /** The module of each exported package. */
    final Map<String, String> exported = new HashMap<>();

    public static void main(String[] args) throws Exception {
        for (int i = 1; i < args.length; i++) {
            new Generate().read(args[i]);
        }
        try (var zip = new ZipOutputStream(Files.newOutputStream(Path.of(args[0])))) {
            zip.setLevel(Deflater.BEST_COMPRESSION);
            write(zip, "packages", String.join("\n", packages.entrySet().stream().map(p -> p.getKey() + "\t" + p.getValue()).toList()));
            for (var pkg : table.entrySet()) {
                var paragraphs = pkg.getValue().values().stream().map(c -> String.join("\n", c.values()));
                write(zip, pkg.getKey(), String.join("\n\n", paragraphs.toList()));
            }
        }
    }

    static void write(ZipOutputStream zip, String name, String text) throws Exception {
        var entry = new ZipEntry(name);
        entry.setTimeLocal(LocalDateTime.of(2000, 1, 1, 0, 0));
        zip.putNextEntry(entry);
        zip.write(text.getBytes(StandardCharsets.UTF_8));
    }

    void read(String home) throws Exception {
        try (var image = FileSystems.newFileSystem(URI.create("jrt:/"), Map.of("java.home", home));
                var files = Files.walk(image.getPath("/modules"))) {
            for (var file : files.filter(f -> f.toString().endsWith(".class")).toList()) {
                var bytes = Files.readAllBytes(file);
                if (file.endsWith("module-info.class")) {
                    for (var export : ModuleDescriptor.read(ByteBuffer.wrap(bytes)).exports()) {
                        if (!export.isQualified()) exported.put(export.source(), file.getParent().getFileName().toString());
                    }
                } else {
                    var model = ClassFile.of().parse(bytes);
                    classes.put(model.thisClass().asInternalName(), model);
                }
            }
        }
        for (var name : classes.keySet()) {
            packages.putIfAbsent(packageOf(name), exported.getOrDefault(packageOf(name), ""));
            if (visible(name) || hides(name)) describe(name);
        }
    }

    static String packageOf(String name) {
        return name.substring(0, name.lastIndexOf('/')).replace('/', '.');
    }

    /** A nested class's true flags are those of its InnerClasses entry. */
    static int flags(ClassModel c) {
        for (var inner : c.findAttribute(Attributes.innerClasses()).map(a -> a.classes()).orElse(List.of())) {
            if (inner.innerClass().equals(c.thisClass())) return inner.flagsMask();
        }
        return c.flags().flagsMask() & ~ClassFile.ACC_SUPER;
    }

    boolean visible(String name) {
        return exported.containsKey(packageOf(name)) && (flags(classes.get(name)) & VISIBLE) != 0;
    }

    /** A member type that is not visible still keeps subclasses from inheriting one of its name, as LinkedHashMap's Entry does Map's. */
    boolean hides(String name) {
        int cut = name.lastIndexOf('$');
        return cut > 0 && classes.containsKey(name.substring(0, cut)) && visible(name.substring(0, cut))
                && hasVisibleMember(classes.get(name.substring(0, cut)), name.substring(cut));
    }

    boolean hasVisibleMember(ClassModel c, String suffix) {
        var member = c.thisClass().asInternalName() + suffix;
        return classes.containsKey(member) && visible(member) || Stream.concat(c.superclass().stream(), c.interfaces().stream())
                .anyMatch(parent -> hasVisibleMember(classes.get(parent.asInternalName()), suffix));
    }

    void describe(String name) {
        var c = classes.get(name);
        var lines = table.computeIfAbsent(packageOf(name), _ -> new TreeMap<>()).computeIfAbsent(name, _ -> new TreeMap<>());
        var supertypes = new LinkedHashMap<String, ClassTypeSig>();
        collect(c, Map.of(), true, supertypes, lines);

        var names = supertypes.keySet().stream().map(n -> n.replace('/', '.')).toList();
        var signature = "";
        var variables = signatureOf(c).typeParameters();
        if (!variables.isEmpty() || supertypes.values().stream().anyMatch(s -> !s.typeArgs().isEmpty())) {
            var all = supertypes.sequencedValues().toArray(ClassTypeSig[]::new);
            signature = ClassSignature.of(variables, all[0], Arrays.copyOfRange(all, 1, all.length)).signatureString();
        }
        lines.putIfAbsent("", line(name.substring(name.lastIndexOf('/') + 1), flags(c),
                names.isEmpty() ? "" : names.getFirst(), String.join(" ", names.stream().skip(1).toList()), signature));
    }

    static ClassSignature signatureOf(ClassModel c) {
        return c.findAttribute(Attributes.signature()).map(a -> a.asClassSignature()).orElseGet(() -> ClassSignature.of(
                ClassTypeSig.of(c.superclass().orElse(c.thisClass()).asSymbol()),
                c.interfaces().stream().map(i -> ClassTypeSig.of(i.asSymbol())).toArray(ClassTypeSig[]::new)));
    }

    /** Gathers members and visible supertypes, the superclass first. What a hidden supertype has counts as the class's own. */
    void collect(ClassModel c, Map<String, Signature> bindings, boolean own, Map<String, ClassTypeSig> supertypes, Map<String, String> lines) {
        for (var f : c.fields()) {
            if ((f.flags().flagsMask() & VISIBLE) == 0) continue;
            var signature = f.findAttribute(Attributes.signature()).map(a -> bind(a.asTypeSignature(), bindings).signatureString());
            var constant = f.findAttribute(Attributes.constantValue()).map(a -> a.constant().constantValue().toString())
                    .filter(text -> text.chars().noneMatch(Character::isISOControl));
            lines.putIfAbsent(" " + f.fieldName(), line(f.fieldName().stringValue(), f.flags().flagsMask(),
                    f.fieldType().stringValue(), signature.orElse(""), constant.orElse("")));
        }
        for (var m : c.methods()) {
            int flags = m.flags().flagsMask();
            var name = m.methodName().stringValue();
            if ((flags & VISIBLE) == 0 || (flags & ClassFile.ACC_SYNTHETIC) != 0 || !own && name.equals("<init>")) continue;
            var descriptor = m.methodType().stringValue();
            var signature = m.findAttribute(Attributes.signature()).map(a -> a.asMethodSignature()).map(s -> MethodSignature.of(
                    s.typeParameters(), List.of(), bind(s.result(), bindings),
                    s.arguments().stream().map(p -> bind(p, bindings)).toArray(Signature[]::new)).signatureString());
            lines.putIfAbsent(name + descriptor.substring(0, descriptor.indexOf(')')), line(name, flags, descriptor, signature.orElse(""), ""));
        }
        if (c.superclass().isEmpty()) return;
        var direct = new ArrayList<>(signatureOf(c).superinterfaceSignatures());
        direct.addFirst(signatureOf(c).superclassSignature());
        for (var written : direct) {
            var supertype = (ClassTypeSig) bind(written, bindings);
            var descriptor = supertype.classDesc().descriptorString();
            var name = descriptor.substring(1, descriptor.length() - 1);
            if (visible(name)) {
                if (supertypes.isEmpty() || !name.equals("java/lang/Object")) supertypes.putIfAbsent(name, supertype);
                continue;
            }
            var variables = signatureOf(classes.get(name)).typeParameters();
            var inner = new HashMap<String, Signature>();
            for (int i = 0; i < variables.size(); i++) {
                inner.put(variables.get(i).identifier(), i < supertype.typeArgs().size() && supertype.typeArgs().get(i) instanceof TypeArg.Bounded b
                        ? b.boundType() : ClassTypeSig.of("java/lang/Object"));
            }
            collect(classes.get(name), inner, false, supertypes, lines);
        }
    }

    static Signature bind(Signature type, Map<String, Signature> bindings) {
        return switch (type) {
            case TypeVarSig v -> bindings.getOrDefault(v.identifier(), v);
            case ArrayTypeSig a -> ArrayTypeSig.of(bind(a.componentSignature(), bindings));
            case ClassTypeSig c -> ClassTypeSig.of(c.outerType().orElse(null), c.className(), c.typeArgs().stream()
                    .map(a -> a instanceof TypeArg.Bounded b ? TypeArg.bounded(b.wildcardIndicator(), (RefTypeSig) bind(b.boundType(), bindings)) : a)
                    .toArray(TypeArg[]::new));
            default -> type;
        };
    }

    static String line(String name, int flags, String... columns) {
        return (name + "\t" + Integer.toHexString(flags) + "\t" + String.join("\t", columns)).replaceAll("\t+$", "");
    }
}
