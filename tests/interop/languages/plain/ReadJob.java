import acme.Database;
import acme.Job;
import acme.Tls;
import com.google.protobuf.util.JsonFormat;
import java.nio.file.Files;
import java.nio.file.Path;

/** Prints what the generated getters read from each file, which is ProtoJSON or bytes. */
public final class ReadJob {
  public static void main(String[] files) throws Exception {
    for (String file : files) {
      Job.Builder job = Job.newBuilder();
      if (file.endsWith(".json")) {
        JsonFormat.parser().merge(Files.readString(Path.of(file)), job);
      } else {
        job.mergeFrom(Files.readAllBytes(Path.of(file)));
      }
      print("tls", job.getTls());
      print("database", job.getDatabase());
      job.getReplicasList().forEach(replica -> print("replica", replica));
      job.getShardsMap().forEach((name, shard) -> print("shard " + name, shard));
      if (job.hasProxy()) {
        print("proxy", job.getProxy());
      }
    }
  }

  private static void print(String name, Database database) {
    System.out.printf(
        "%s: %d %ds%n", name, database.getConnections(), database.getTimeout().getSeconds());
    print(name + " tls", database.getTls());
  }

  private static void print(String name, Tls tls) {
    System.out.printf("%s: %b %s%n", name, tls.getVerify(), String.join(" ", tls.getVersionsList()));
  }
}
