// Reads job.json, as `optproto convert --standard` writes it, with plain protobuf.
import com.google.protobuf.util.JsonFormat;
import java.nio.file.Files;
import java.nio.file.Path;
import optproto.tensil.v1.CompilerOptions;

class Read {
  public static void main(String[] args) throws Exception {
    var job = CompilerOptions.newBuilder();
    JsonFormat.parser().merge(Files.readString(Path.of("job.json")), job);
    System.out.printf("%d %d %b%n",
        job.getInputBatchSize(), job.getArch().getArraySize(), job.getPrintProgress());
  }
}
