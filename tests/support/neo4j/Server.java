import java.nio.file.Path;
import java.util.Scanner;
import org.neo4j.configuration.Config;
import org.neo4j.configuration.GraphDatabaseSettings;
import org.neo4j.dbms.api.DatabaseManagementService;
import org.neo4j.dbms.api.DatabaseManagementServiceBuilder;
import org.neo4j.kernel.internal.GraphDatabaseAPI;

/**
 * Runs Neo4j from HOME/neo4j.conf until standard input closes, so it cannot outlive its parent.
 * A line of "true" or "false" there makes it read-only or writable, for which Community has no Cypher.
 */
public class Server {
    public static void main(String[] args) throws Exception {
        Path home = Path.of(args[0]);
        DatabaseManagementService service = new DatabaseManagementServiceBuilder(home)
                .loadPropertiesFromFile(home.resolve("neo4j.conf"))
                .build();
        Config config = ((GraphDatabaseAPI) service.database("neo4j"))
                .getDependencyResolver()
                .resolveDependency(Config.class);
        System.out.println("ready");
        for (Scanner lines = new Scanner(System.in); lines.hasNextBoolean(); ) {
            config.setDynamic(GraphDatabaseSettings.read_only_database_default, lines.nextBoolean(), "test");
            System.out.println("switched");
        }
        service.shutdown();
        System.exit(0);
    }
}
